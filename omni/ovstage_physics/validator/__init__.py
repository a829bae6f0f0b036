"""Our findings in usd-validation-nvidia, and so in Isaac Sim's Asset Validator."""
