"""Says where Debian's openstacksdk goes with each cloud of a folder's files: openstack-sdk.py PACKAGES FOLDER."""

import json
import site
import sys
from pathlib import Path

sys.path.insert(0, str(Path(sys.argv[1]) / "usr/lib/python3/dist-packages"))
site.addsitedir(sys.path[0])

from openstack.config import OpenStackConfig  # noqa: E402


def outcome(config, name):
    cloud = config.get_one(name)
    session = cloud.get_session()
    ids = {"user_id": session.get_user_id(), "project_id": session.get_project_id()}
    override = cloud.get_endpoint("compute")
    endpoint = override % ids if override else session.get_endpoint(
        service_type=cloud.get_service_type("compute"),
        service_name=cloud.get_service_name("compute"),
        interface=cloud.get_interface("compute"),
        region_name=cloud.get_region_name("compute"),
    )
    return {**ids, "endpoint": endpoint, "timeout": session.timeout}


def files(name):
    return [str(Path(sys.argv[2]) / name)]


config = OpenStackConfig(
    config_files=files("clouds.yaml"),
    secure_files=files("secure.yaml"),
    vendor_files=files("clouds-public.yaml"),
    load_envvars=False,
)
print(json.dumps({name: outcome(config, name) for name in config.get_cloud_names()}))
