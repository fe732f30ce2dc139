"""What a study is: its file, its material and its balanced design. No input or output."""
