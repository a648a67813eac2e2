"""The running service: the HTTP API, the dashboard, the add-on's routes and the scheduler."""
