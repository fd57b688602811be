"""The service over HTTP: the REST routes and the workbench's pages."""
