"""The steps that a chat model takes part in. It proposes; code verifies and stores."""
