"""The pages, one module for each. `agent.web.app` puts them behind a session and a check of their forms."""
