package main

func allFleets() board {
	s := chosenFleets
	known := s.fleet("celld_recommendation")
	return board{
		uid: uidAllFleets, title: "All fleets", description: "Which celld fleet needs a person now.",
		from: "now-6h", refresh: "30s",
		lines: []line{{height: 4, panels: []panel{
			figure("Fleets", "Fleets that the exporter watches.", unitCount, "count("+known+")"),
			figure("Nodes", "The current sizes of those fleets, added up.", unitCount, "sum("+s.fleet("celld_current_replicas")+")"),
			figure("Resident cells", "Resident cells on the nodes that answer.", unitCount, "sum("+s.node("celld_resident_cells")+")"),
			trouble("Fleets advised up", "Fleets with open advice to add nodes.", unitCount, "orange", countOrZero(s.fleet("celld_recommendation", `action="scale_up"`), known)),
			trouble("Fleets blocked", "Fleets that need nodes and cannot get them.", unitCount, "orange", countOrZero(s.fleet("celld_recommendation_blocked"), known)),
			trouble("Fleets dark", "Fleets of which no node answers.", unitCount, "red", countOrZero(s.dark(), known)),
			trouble("Nodes shedding", "Of the nodes that answer, those that are shedding under memory pressure.", unitCount, "red", "sum("+s.node("celld_shedding")+")"),
			trouble("Nodes silent", "Nodes that failed their last poll. Their load is in no total here.", unitCount, "orange", countOrZero(s.silent(), known)),
		}}, {height: 11, panels: []panel{
			adviceGrid(s, "Who needs a person"),
		}}, {height: 7, panels: []panel{
			findingsGrid(s),
		}}, {height: 7, panels: []panel{
			alertsGrid(s),
		}}, {height: 9, panels: []panel{
			chart("Utilization", "How full each fleet is, by whichever of cells and memory is higher. A fleet with no known limit is absent.", unitRatio,
				solid(fleetLegend, perFleet("max", peak(s.series("celld_utilization_ratio", `signal=~"cells|memory"`))))),
		}}},
	}
}
