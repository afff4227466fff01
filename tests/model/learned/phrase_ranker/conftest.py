from tests.model.learned.encoder.fixtures import bert, encoder, models, on_cpu  # noqa: F401
