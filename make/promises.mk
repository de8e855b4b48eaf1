.PHONY: promises

SCENARIOS ?= 10000

promises: ## Hold the policy to its eight promises in 10,000 generated scenarios; SCENARIOS=N runs N
	go test ./test/promises -count=1 -timeout=2h -v -run TestPromises -scenarios $(SCENARIOS)
