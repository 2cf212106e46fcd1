"""spacy-llm tasks: from Docs to prompts, and from replies to annotations."""
