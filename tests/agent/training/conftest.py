from tests.model.encoder.fixtures import bert, encoder, models, on_cpu  # noqa: F401
