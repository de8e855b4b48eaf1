fleets:
	- name: chat
