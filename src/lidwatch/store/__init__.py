"""The log, the result folder, identity and format versions: one writer and one reader."""
