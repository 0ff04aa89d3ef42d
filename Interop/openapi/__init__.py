"""schemathesis against the OpenAPI file."""
