"""A gptme plugin that keeps notes as files in the workspace."""
