"""The application: settings, the store, runs, the command line and the web pages. Private: see `trialsieve`."""
