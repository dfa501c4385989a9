"""Writing results: labelled tables, and exports of annotated documents."""
