"""A silent pilot: reviewing the episodes that boxes recorded, and their true and false rates."""
