"""The minutiae head, which learns on the frozen encoder of the ridge network."""
