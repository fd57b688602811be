"""The classifiers that the service diagnoses with."""
