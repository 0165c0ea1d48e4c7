PYTHON ?= python3

.PHONY: services services-stop

services:
	@$(PYTHON) -m services start

services-stop:
	@$(PYTHON) -m services stop
