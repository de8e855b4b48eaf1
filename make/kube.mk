.PHONY: kustomize bench-kube

kustomize: tools ## Rewrite the kustomize base from the Helm chart
	UPDATE_GOLDEN=1 go test -count=1 -run TestKustomizeBaseIsTheChart ./test/kube

bench-kube: tools ## Measure discovery among 20,000 pods on a real API server
	go test -run '^$$' -bench Discovery -benchtime 2x -timeout 40m ./test/kube
