"""Whose view a model of annotators gives: a weight for each annotator."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hlv.core.bins import bin_of, number, span
from hlv.core.console import note
from hlv.core.errors import InputError, suggest
from hlv.core.hashing import hide_emails, pseudonym
from hlv.core.traits import Column, Traits, crossed, grouped, trait_named, value_named, values_of


@dataclass(frozen=True, eq=False)
class Pool:
    """The annotators from whom a jury is drawn."""

    annotators: tuple[str, ...]
    traits: Traits
    modelled: np.ndarray  # whether each has a view of their own

    def annotator_weights(self, annotator: str) -> np.ndarray:
        """The jury of one."""
        # Some stored models have a pseudonym for an id such as `llama@3.1`.
        name = pseudonym(annotator) if pseudonym(annotator) in self.annotators else hide_emails(annotator)
        if name not in self.annotators:
            raise InputError(f"Unknown annotator {name!r}. {suggest(name, self.annotators)}")
        return (np.array(self.annotators) == name).astype(float)

    def group_weights(self, shares: Mapping[str, float]) -> np.ndarray:
        """Each named group's share of a jury, divided equally among its annotators who are modelled."""
        if not any(map(any, self.traits.values())):
            raise InputError("This model's data had no annotator groups. See data.annotator_groups.")
        if not (all(0 <= share < np.inf for share in shares.values()) and sum(shares.values()) > 0):
            raise InputError("A jury's weights must be finite numbers of 0 or more, and not all 0.")
        weights = np.zeros(len(self.annotators))
        for name, share in shares.items():
            if not (members := self._members(name)).any():
                raise InputError(f"No annotator is in the group {name}. Leave it out, or widen it.")
            if not (members := members & self.modelled).any():
                raise InputError(
                    f"No annotator in {name} had enough training votes for a view of their own. "
                    "Leave the group out, or train with a lower method.min_votes."
                )
            weights += share * members / members.sum()
        return weights

    def _members(self, name: str) -> np.ndarray:
        """Who is in `age=30-39`, in `30-39`, or in a cross, which the model need not have been trained with.

        That is `gender=f+age=30-39` or, as reports write it, `gender+age=f+30-39`.
        """
        groups = [(trait, value) for trait, column in self.traits.items() for value in values_of(column)]
        matches = [group for group in groups if "=".join(group) == name]
        matches = matches or [(trait, value) for trait, value in groups if value == name]
        if not matches and "=" in name:
            parts = re.split(r"\+(?=[^+=]+=)", name) if "+" not in name.partition("=")[0] else [name]
            return np.all([self._having(*part.partition("=")[::2]) for part in parts], axis=0)
        matches = matches or [(trait, name) for trait, value in groups if bin_of(name, [value])]
        if len(matches) != 1:
            problem = "Several traits have the" if matches else "Unknown"
            advice = suggest(name, map("=".join, matches or groups))
            raise InputError(f"{problem} annotator group {name!r}. {advice}")
        return self._having(*matches[0])

    def _having(self, name: str, given: str) -> np.ndarray:
        trait, column = self._column(name)
        numbers = [number(value) for value in column]
        unbinned = set(numbers) != {None} and not any(map(span, values_of(column)))
        if unbinned and (ends := span(given)):
            return np.array([n is not None and ends[0] <= n < ends[1] for n in numbers])
        value = value_named(trait, given, column)
        if number(given) is not None and span(value):
            note(f"{trait}={given} is in the bin {value}, so this is the view of that bin.")
        return np.array(column, object) == value

    def _column(self, name: str) -> tuple[str, Column]:
        if name in self.traits or name.count("+") != 1:
            return (trait := trait_named(name, self.traits)), self.traits[trait]
        binned = grouped(self.traits)  # the first models store numbers
        return name, crossed(*(binned[trait_named(part, binned)] for part in name.split("+")))
