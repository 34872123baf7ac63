"""Reading the text in pictures, and following each line for as long as it stays on screen."""
