"""Keep a check from the user's checkout, where no sandbox can show the branch in its place.

routes       the installs, programs, links and files that lead into a checkout
scripts      the scripts and build files that name it
git_wrapper  keep git from naming it to a check
"""
