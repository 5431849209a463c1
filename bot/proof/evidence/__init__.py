"""Evidence by changed line: cuts a change into pieces, and finds by experiment which of them tests need."""
