// SPDX-License-Identifier: GPL-2.0
/* What a bug report needs to know of this host. None of it names the host. */

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "doctor/report.h"
#include "output.h"
#include "qualify/versions.h"
#include "record.h"

/* One finding with all of @facts, in words and as keys. Frees them. */
static void report(const char *check, const char *subject, json_object *facts)
{
	char *text = NULL;

	json_object_object_foreach(facts, key, value)
		append_text(&text, "%s%s %s", text ? ", " : "", key, json_object_get_string(value));
	record_merge(passed(check, subject, "%s", text ?: "unknown"), facts);
	json_object_put(facts);
	free(text);
}

static void add_file(json_object *facts, const char *key, const char *folder, const char *name)
{
	char line[LINE_SIZE];

	if (read_line(line, "%s/%s", folder, name) && *line)
		record_set(facts, key, line);
}

void report_host_versions(void)
{
	static const char * const settings[] = {
		"local_service", "qos_service_ids", "path_batch", "path_ttl_s", "path_confirm_ms",
		"path_audit_s", "ats_publish",
	};
	json_object *facts = must(json_object_new_object());
	struct utsname system;

	uname(&system);
	record_set(facts, "kernel", system.release);
	record_set(facts, "machine", system.machine);
	record_set(facts, "ibat", IB_AT_VERSION);
	add_file(facts, "ib_at", "/sys/module/ib_at", "version");
	/* Only a vendor's stack has one. */
	add_file(facts, "ib_core", "/sys/module/mlx_compat", "version");
	report("versions", "host", facts);

	facts = must(json_object_new_object());
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		add_file(facts, settings[i], PARAMETERS, settings[i]);
	report("parameters", "host", facts);
}

void report_port_versions(const struct trial *trial)
{
	char *device = format_text("%s/../..", trial->port->path);
	char *link = format_text("%s/device/driver", device), *driver = realpath(link, NULL);
	json_object *facts = must(json_object_new_object());

	record_set(facts, "driver", driver ? strrchr(driver, '/') + 1 : "unknown");
	add_file(facts, "driver_version", link, "module/version");
	add_file(facts, "firmware", device, "fw_ver");
	add_file(facts, "adapter", device, "hca_type");
	add_file(facts, "board", device, "board_id");
	add_file(facts, "rate", trial->port->path, "rate");
	report("versions", trial->name, facts);
	free(driver);
	free(link);
	free(device);
}
