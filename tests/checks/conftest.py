from tests.support.goal_fixtures import no_settings_for_git, shop

__all__ = ["no_settings_for_git", "shop"]


def pytest_itemcollected(item):
    if "shop" in item.fixturenames:
        item.add_marker("whole_goal")
