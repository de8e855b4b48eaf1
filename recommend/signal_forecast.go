package recommend

// forecast passes on the size that the plan asks for.
func forecast(f *facts) reading { return exactly(f.plan.Size) }

func describeForecast(f *facts, _ *reading, _ tense) string { return f.plan.Detail }
