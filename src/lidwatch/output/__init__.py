"""What is made of a stored result: the verdict, the report, the overlay and exports."""
