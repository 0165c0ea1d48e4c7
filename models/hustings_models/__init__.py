"""The science of Hustings: arrays in, arrays out. No Kafka, Redis, files or clock."""
