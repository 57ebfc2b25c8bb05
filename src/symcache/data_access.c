#include "symcache/data_access.h"

#include "symcache/site.h"

struct data_access site_data_access(const struct site *site)
{
	return image_data_access(site_image(site), site->offset);
}
