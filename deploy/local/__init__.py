"""The compose stack as processes on one machine, with a broker and a database of its own on loopback."""
