package main

import "fmt"

// theWeek reads no series of a single node: a week of thousands of them is more than Prometheus will load.
func theWeek() board {
	s := chosenFleets
	current, recommended := s.fleet("celld_current_replicas"), s.fleet("celld_recommended_replicas")
	standing := s.fleet("celld_standing_replicas")
	shed := perFleet("max", "max_over_time("+s.series("celld_shedding_nodes")+"[1m])") + " > bool 0"
	shedInStep := "(" + perFleet("max", peak(s.series("celld_shedding_nodes"))) + " > bool 0)"
	under, over := current+" < bool "+recommended, current+" > bool "+recommended
	highest := func(metric string, matchers ...string) string {
		return perFleet("max", "max_over_time("+s.series(metric, matchers...)+"[$__range])")
	}
	return board{
		uid: uidWeek, title: "The week", description: "Peaks, shedding, and how closely each celld fleet followed its advice.",
		from: "now-7d",
		lines: []line{{height: 4, panels: []panel{
			trouble("Time shedding", "Minutes in which a node shed, added up over the fleets.", unitMinutes, "red", "sum("+minutes(shed)+")"),
			trouble("Time below the advice", "Minutes with fewer nodes than recommended, added up over the fleets.", unitMinutes, "orange", "sum("+minutes(under)+")"),
			figure("Time above the advice", "Minutes with more nodes than recommended, added up over the fleets.", unitMinutes, "sum("+minutes(over)+")"),
			figure("Node-hours", "The current size, added up over the fleets and the time that they were watched.", unitShort, "sum("+minutes(current)+") / 60"),
		}}, {height: 11, panels: []panel{
			fleetGrid("Each fleet",
				"Over the chosen time range. Observed is the time with advice: the other times say nothing about the rest. "+
					"Peak memory is a share of the shedding threshold. Standing size is the fixed size that would have carried the last 7 days; "+
					"`celld-exporter review` explains it.",
				number("Shedding", unitMinutes, minutes(shed)),
				number("Below advice", unitMinutes, minutes(under)),
				number("Above advice", unitMinutes, minutes(over)),
				number("Observed", unitMinutes, minutes(perFleet("group", s.series("celld_recommended_replicas")))),
				number("Peak cells", unitCount, highest("celld_total_resident_cells")),
				number("Peak of cap", unitRatio, highest("celld_utilization_ratio", `signal="cells"`)),
				number("Peak memory", unitRatio, highest("celld_utilization_ratio", `signal="memory"`)),
				number("Peak need", unitCount, highest("celld_required_replicas")),
				number("Size now", unitCount, current),
				number("Standing size", unitCount, standing)),
		}}, {height: 9, panels: []panel{
			chart("Peak demand", "The highest load of each step, in full nodes. A fleet with no known limit is absent.", unitShort,
				solid(fleetLegend, perFleet("max", peak(s.series("celld_demand_nodes"))))),
			chart("Size less advice", "Above zero the fleet had more nodes than recommended, and below zero fewer.", unitShort,
				solid(fleetLegend, current+" - "+recommended)).Decimals(0).AxisCenteredZero(true),
			sizeChart("Standing size", "The fixed size that would have carried the 7 days before. It is absent while the exporter's history cannot say.",
				solid(fleetLegend, standing)),
		}}, {height: 9, panels: []panel{
			timeline("When fleets shed", "The fleets that shed or were dark, and then all that answered. A step in which any node shed shows as shedding.",
				sheddingStates(),
				solid(fleetLegend, shedInStep+" > 0"),
				solid(fleetLegend+" (dark)", "-1 * "+s.dark()),
				solid("all fleets", "max"+shedInStep)),
		}}},
	}
}

// minutes adds up expr once a minute over the dashboard's range. A minute with no data adds nothing.
func minutes(expr string) string { return fmt.Sprintf("sum_over_time((%s)[$__range:1m])", expr) }
