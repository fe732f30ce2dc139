"""The site. Routes parse a request, call a service, and render its result."""
