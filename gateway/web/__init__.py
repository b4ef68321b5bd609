"""What a browser needs of the gateway: the dashboard's files, signing in, and an event stream."""
