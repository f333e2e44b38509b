"""Changes any protobuf message at random, knowing only its descriptor and some likely words."""

import math

from google.protobuf.descriptor import FieldDescriptor as Field

UINT32 = [
    0,
    1,
    2,
    3,
    4,
    7,
    12,
    64,
    65,
    1000,
    10_001,
    65_536,
    2**31 - 1,
    2**31,
    2**32 - 2,
    2**32 - 1,
]
INT32 = [0, 1, 2, 3, -1, -2, 1001, 2**31 - 1, -(2**31)]
UINT64 = [*UINT32, 2**32, 2**32 + 1, 2**53, 2**61, 2**63, 2**64 - 1]
ORDINARY = [0.0, 1.0, 1.0, 0.5, 0.25, 0.9, -1.0, 2.0, -0.04, 100.0]
EXTREME = [-0.0, 5e-324, 1e-300, 1e-17, 1 - 2**-53, 1 + 2**-52, 0.999999, 1e18, 1e308, -1e308]
SCALARS = {
    Field.CPPTYPE_BOOL: [False, True, True],
    Field.CPPTYPE_UINT32: UINT32[:5] * 3 + UINT32,
    Field.CPPTYPE_INT32: INT32,
    Field.CPPTYPE_UINT64: UINT64,
    Field.CPPTYPE_DOUBLE: [*ORDINARY * 3, *EXTREME, math.inf, -math.inf, math.nan],
}
ODD_TEXT = ["", " ", "\0", "\n", "é", "😀" * 3000, "x" * 129, "%s{}", "../x", "-1", "00", "1,", ","]
ODD_TEXT += ["4294967296", "99999999999999999999", "1,4294967295", "-1,-1", "0", "1", "2,1"]


class Mutator:
    """`words` maps a part of a field's name to strings that would make sense there."""

    def __init__(self, rng, words):
        self.rng = rng
        self.words = words

    def mutate(self, message):
        """Makes one change, at any depth."""
        present = [field for field, _ in message.ListFields()]
        fields = present if present and self.rng.random() < 0.6 else message.DESCRIPTOR.fields
        field = self.rng.choice(fields)
        value = getattr(message, field.name)
        if field.name == "session" and self.rng.random() < 0.9:
            self.mutate(message)  # A wrong session's name hides every other change.
        elif field in present and self.rng.random() < 0.08:
            message.ClearField(field.name)
        elif field.message_type and field.message_type.GetOptions().map_entry:
            self.mutate_map(field, value)
        elif field.is_repeated:
            self.mutate_list(field, value)
        elif field.message_type:
            self.mutate(value)
        else:
            setattr(message, field.name, self.scalar(field, field.name))

    def scalar(self, field, name):
        if field.enum_type:
            return self.rng.choice([*field.enum_type.values_by_number, -1, 99])
        if field.cpp_type != Field.CPPTYPE_STRING:
            return self.rng.choice(SCALARS[field.cpp_type])
        likely = [word for part, words in self.words.items() if part in name for word in words]
        return self.rng.choice(likely if likely and self.rng.random() < 0.8 else ODD_TEXT)

    def mutate_map(self, field, entries):
        key_field, value_field = field.message_type.fields
        fresh = not entries or self.rng.random() < 0.5
        key = self.scalar(key_field, field.name) if fresh else self.rng.choice(sorted(entries))
        if value_field.message_type:
            self.mutate(entries[key])
        else:
            entries[key] = self.scalar(value_field, field.name)

    def mutate_list(self, field, items):
        draw = self.rng.random()
        place = self.rng.randrange(len(items) or 1)
        if not items or draw < 0.2:
            for _ in range(self.rng.choice([1, 1, 2, 4, 12])):
                self.append(field, items)
        elif draw < 0.3:
            del items[place]
        elif draw < 0.4:
            items.extend([items[place]] * self.rng.choice([1, 1, 100]))
        elif field.message_type:
            self.mutate(items[place])
        else:
            items[place] = self.scalar(field, field.name)

    def append(self, field, items):
        if field.message_type:
            item = items.add()
            for _ in field.message_type.fields:
                self.mutate(item)
        else:
            items.append(self.scalar(field, field.name))
