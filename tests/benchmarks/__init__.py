"""Speed, memory and coverage. Each module has `main()`, prints what it measured, and returns the targets it missed."""
