"""What is learned about whole pairs: how likely a patient is to be relevant and eligible, and what to suggest."""
