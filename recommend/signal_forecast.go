package recommend

// measureForecast passes on the size that the plan asks for.
func measureForecast(f *facts) reading { return exactly(f.plan.Size) }

func describeForecast(f *facts, _ *reading, _ tense) string { return f.plan.Detail }
