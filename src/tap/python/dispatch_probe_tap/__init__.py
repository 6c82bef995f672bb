"""The kit's code inside a gptme process. Its messages are typed in ../events.ts."""
