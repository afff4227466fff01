"""How costly work outlives its process. A store sees only digests and bytes, and may lose any of them."""
