"""The only code that joins the parts. Commands and routes call these and nothing below."""
