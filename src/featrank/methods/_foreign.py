from featrank.methods._base import TableMethod


class Estimator(TableMethod): ...


class Function(TableMethod): ...
