package main

import "fmt"

func theWeek() board {
	s := chosenFleets
	current, recommended := s.fleet("celld_current_replicas"), s.fleet("celld_recommended_replicas")
	cells := perFleet("sum", s.node("celld_resident_cells"))
	shed := perFleet("max", "max_over_time("+s.series("celld_shedding")+"[1m])")
	under, over := current+" < bool "+recommended, current+" > bool "+recommended
	highest := func(metric string, matchers ...string) string {
		return perFleet("max", "max_over_time("+s.series(metric, matchers...)+"[$__range])")
	}
	const name = "{{namespace}} {{workerapp}}"
	return board{
		uid: uidWeek, title: "The week", description: "Peaks, shedding, and how closely each celld fleet followed its advice.",
		from: "now-7d",
		lines: []line{{height: 4, panels: []panel{
			figure("Time shedding", "Minutes in which a node shed, added up over the fleets.", unitMinutes, "sum("+minutes(shed)+")"),
			figure("Time below the advice", "Minutes with fewer nodes than recommended, added up over the fleets.", unitMinutes, "sum("+minutes(under)+")"),
			figure("Time above the advice", "Minutes with more nodes than recommended, added up over the fleets.", unitMinutes, "sum("+minutes(over)+")"),
			figure("Node-hours", "The current size, added up over the fleets and the time that they were watched.", unitShort, "sum("+minutes(current)+") / 60"),
		}}, {height: 11, panels: []panel{
			fleetGrid("Each fleet",
				"Over the chosen time range. Observed is the time with advice: the other times say nothing about the rest. "+
					"`celld-exporter review` gives the standing size to approve.",
				number("Shedding", unitMinutes, minutes(shed)),
				number("Below advice", unitMinutes, minutes(under)),
				number("Above advice", unitMinutes, minutes(over)),
				number("Observed", unitMinutes, minutes(perFleet("group", recommended))),
				number("Peak cells", unitCount, "max_over_time(("+cells+")[$__range:1m])"),
				number("Peak of cap", unitRatio, highest("celld_utilization_ratio", `signal="cells"`)),
				number("Peak of threshold", unitRatio, highest("celld_utilization_ratio", `signal="memory"`)),
				number("Peak need", unitCount, highest("celld_required_replicas")),
				number("Size now", unitCount, current)),
		}}, {height: 9, panels: []panel{
			chart("Peak demand", "The highest load of each step, in full nodes. A fleet with no known limit is absent.", unitShort,
				solid(name, perFleet("max", peak(s.series("celld_demand_nodes"))))),
			chart("Size less advice", "Above zero the fleet had more nodes than recommended, and below zero fewer.", unitShort,
				solid(name, current+" - "+recommended)).Decimals(0).AxisCenteredZero(true),
		}}, {height: 9, panels: []panel{
			timeline("When fleets shed", "A step in which any node shed shows as shedding. A gap is a time with no data.",
				solid(name, perFleet("max", peak(s.series("celld_shedding")))),
				state{1, "SHEDDING", "red"}, state{0, "calm", "green"}),
		}}},
	}
}

// minutes adds up expr once a minute over the dashboard's range. A minute with no data adds nothing.
func minutes(expr string) string { return fmt.Sprintf("sum_over_time((%s)[$__range:1m])", expr) }
