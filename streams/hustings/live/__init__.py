"""A live run: Faust agents on Kafka, with the state in Redis, and the tools around the topics."""
