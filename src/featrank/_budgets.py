"""Every budget of time or memory and every size threshold, each with its reason.

They go by the shape of the table and never by the clock, so results repeat. Those marked * change
answers, and not only their cost. Sizes that are compiled into a kernel stay beside it.
"""

# Input past these limits is refused, before the memory for it is asked for.
MOST_FILE_BYTES = 8 << 30  # of text, or once unpacked: it is held whole
MOST_EXPANSION, ANY_EXPANSION_BYTES = 500, 128 << 20  # only a bomb swells so, above that size
MOST_DENSE_CELLS = 2_000_000_000  # 16 GB as floats, and C4.5 numbers its cells in 31 bits
MOST_SHEET_CELLS = 100_000_000  # calamine fills in the whole extent
MOST_SPARSE_COLUMNS, MOST_ROWS = 1 << 24, 1_000_000_000  # more is a damaged index
MOST_WRITTEN_CELLS = 200_000_000  # of sparse columns, which a table file makes dense
MOST_CLASSES = MOST_BINS = 1000  # each costs a pass, or a row of counts
MOST_RESAMPLES = MOST_ROUNDS = 10_000  # more is a typing error; rounds are also trees and epochs
MOST_SETTINGS, MOST_COMPARED = 1000, 10**6  # a learner's grid, and a study's cells: all are fitted
MOST_COPIES = 10**7  # rows that stand in for weights, for a model that takes none
LOWEST_RATE, MOST_SHUFFLES = 1e-6, 1e9  # a test takes about features / rate shuffles

# Reading
FRAMED_SPARSE_COLUMNS = 50_000  # pandas needs an object for each
FRAMED_IN_BULK = TYPED_IN_BULK = 500  # columns, from which pandas and pyarrow are slow one by one
DENSE_ARFF_CELLS = 10_000_000  # up to here, sparse rows cost little as ordinary columns
POLARS_COPIED_CELLS = 1 << 24  # polars is slow to hand over a column, so these are taken at once
READ_GROWTH = 4  # the peak bytes of reading a file whole, for each of its own
LOAD_BYTES, LOAD_COPIES = 1 << 24, 4  # repay a read; decoding, joining and picking each copy it
CELLS_WORTH_A_READ = 256  # with fewer from each row, a file of rows is first turned around
SKIPPED_CELLS = 1 << 14  # between two wanted columns, fewer are quicker to read than to step over
KEPT_FOOTER_BYTES, OPEN_FILES = 1 << 30, 64  # beyond them, Parquet is turned around once
REPARSED_COLUMNS = 100  # their footers are quick enough to parse again for each load

# Peak bytes, as measured, by which work is sized or refused.
CELL_BYTES, COUNTED_CELL_BYTES, FITTED_CELL_BYTES = 16, 60, 130  # sorted and kept, or at work
CLASS_ROW_BYTES, NUMBER_ROW_BYTES = 80, 150  # a row of a draw, by the kind of target
SCORE_BYTES, COLUMN_BYTES = 64, 200  # a column under one draw, and in the result
NULL_ROW_BYTES, NULL_CELL_BYTES = 300, 22  # a row under a design, and each of its columns there
LEARNED_CELL_BYTES = 40  # as read, split and encoded, and a learner's copies
RANK_BYTES, SKETCH_BYTES = 24, 3000  # a cell and a column, when redundancy is measured
FOOTER_GROWTH, PARQUET_COLUMN_BYTES, LEVEL_BYTES = 10, 4000, 300  # parsed by pyarrow
UNAVOIDABLE_BYTES = 32e6  # loading the kernels takes more, so less is never refused

# Blocks and tasks
BLOCK_CELLS = 1 << 17  # a block, batch or tile, with its scratch, stays in the processor's cache
LONG_BYTE_ROWS = 1024  # longer columns of bytes have few groups, so four times the cells fit
SCANNED_CELLS = 1 << 20  # where columns are only read in turn, larger steps save calls
EMPTY_COLUMN_CELLS = 8  # what a column costs before its first cell
THREAD_WORK, WORKER_WORK = 1 << 15, 1 << 23  # cells x draws x methods that repay a task
PROCESS_SECONDS = 4.0  # of a user's fits: starting processes takes about one
STEP_WORK = 1 << 24  # cells that a kernel visits between checks for Ctrl-C, which feels prompt
DRAW_CELLS, HELD_SCORES = 1 << 22, 1 << 24  # rows, or columns, x draws at once: about 0.3 GB
KEPT_CELLS = 1 << 25  # sorted, or copied as a sample, for later calls: about 0.5 GB
TRIMMED_ROWS = 1 << 19  # from here, making folds leaves enough freed memory to give back
OWN_BUFFER_BYTES = 1 << 16  # a larger array is sent to workers without a copy in the pickle
RANKED_TOGETHER = 1 << 14  # scores: short rows share their calls to NumPy
REMEMBERED_NAMES = 1 << 16  # spelling x0, x1, ... anew is a twentieth of ranking them

# The design
MOST_COVARIATE_COLUMNS, COVARIATE_CELLS = 1000, 1 << 28  # dense, beside the widest category: 2 GB
NULL_MODEL_ROWS = 8  # a draw with groups or covariates holds about as much as so many without
GLANCED_COLUMNS, GLANCED_CELLS, GLANCED_ROWS = 1024, 1 << 21, 2000  # * enough to know counts by
REFERENCE_CELLS = 1 << 20  # * of the commonest genes, from which the depths are measured
TIED_SCORE_ROWS = 2000  # * with more, unlike columns hardly tie, unless both are perfect

# Greedy methods
USUAL_PICKS, RANKED_PICKS = 50, 500  # * each costs a pass; more where `rank` shows CFS's order
PAIR_WORK, LEVEL_WORK = 1 << 22, 30  # counting that repays a task, and what a level adds to it
CACHED_PAIRS = 1 << 23  # CFS meets the same pairs again; 64 MB holds them

# Relief
PANEL_CELLS = WAITING_PAIRS = 1 << 22  # distances, or pairs, that a task holds: 32 MB
STRIP_ROWS, SHORTEST_STRIP = 256, 8  # targets that repay packing the rows, and fill a vector
KEPT_TILE_BYTES, KEPT_TILE_ROWS = 1 << 27, 1 << 15  # the rest is read for each strip, unless tall
WIDENED_CELLS = 1 << 21  # a larger table is worth keeping in its narrowest exact type
MIRRORED_ROWS, MIRRORED_COLUMNS = 5000, 128  # distances fit 100 MB, and are dearer to find again
BIT_COLUMNS, BIT_TILE_COLUMNS = 192, 48  # fewer are as quick to compare as numbers
TASK_COLUMNS = 2048  # enough to repay a panel of their own
SPARSE_SHARE = 1 / 8  # of stored cells, at which the sparse and dense ways cost the same
SPARSE_STEP_WORK = 1 << 26  # as STEP_WORK, for a bound that is rarely reached
RELIEF_WORK = 4e9  # * pairs of rows x columns that a study spends on ReliefF unasked

# Resampling and permutation tests
SHUFFLE_CELLS = 1 << 16  # * rows x shuffles that share a generator, which is slow to seed
SPARE_WORK = 1 << 24  # * cells x shuffles spent on precision that the decision does not need
FEWER_HITS_CELLS = 1 << 25  # * beyond them, precise p-values near the cut cost too much
DEAR_SHUFFLE_ROWS = 10_000  # * beyond them, making a shuffle costs more than scoring it
UNCROSSED_WORK = 1 << 31  # * rows x shuffles, that bound a test where copies cannot stand in
COPIED_CELLS = 1 << 23  # shuffled copies of columns, sorted and held at once: 0.3 GB
STEADY_NOISE_COLUMNS = 5000  # * with more, noise's stability varies little, so few resamples do

# Findings and redundancy
INSPECTED_WITH_SCORES = 128  # columns; of more, it is cheaper to sort the best again
INSPECTED_RANKED, INSPECTED_KEPT = 30, 100  # * the best of a ranking, and of a selection
JOINT_COLUMNS, DIRECTED = 1000, 100  # * sorting more would rival a joint method, so only its best
QUIET_ROWS, GLANCE_ROWS = 512, 500  # * enough to rule out a leak by the swing, or a class's sample
REDUNDANT_COLUMNS = 60_000  # * the pairs grow with their square
REDUNDANCY_CELLS, REDUNDANCY_ROWS = 25_000_000, (500, 200_000)  # * 0.6 GB of ranks
CATEGORY_WORK, CATEGORY_ROWS = 400_000_000, (2000, 100_000)  # * pairs x rows, a pass for each
LINKED_COLUMNS, LINKED_AT_ONCE = 4000, 2000  # * complete linkage holds a square of them

# Evaluating subsets
SAMPLED_ROWS, SIZING_ROWS = 5000, 10_000  # * enough to tell models, or sizes, apart
LIGHT_LEARNER_ROWS = 1000  # * beyond them, the default forest and network would take minutes
BASELINE_CELLS = 1 << 24  # * all features are given to a learner as one dense table
NEWTON_COEFFICIENTS = 400  # past them, a full Hessian costs more than it saves
SHUFFLED_ROWS = 1 << 20  # * rows x epochs of orders that a network draws; then they repeat
INTERVAL_RESAMPLES = 200  # * give a standard error to within 5%

# The report. Its unit of work is one single-variable model cross-validated on one cell.
STABILITY_WORK, AGREEMENT_WORK = 1e9, 4e8  # * so that neither outlasts the rest of the report
REPORT_RESAMPLES, REPORT_ROWS = (20, 100), (SAMPLED_ROWS, 200_000)  # * too coarse, and no finer
REPORT_BASELINE_CELLS = 2_000_000  # * a model of all features would outlast the rest
RELIEF_TARGETS, SEARCH_ROWS = 2000, 4000  # * ReliefF's order changes little with more
DETAILED = 40  # * features with charts, which each cost seven fits
PAGE_BYTES, PAGE_ROWS = 4_200_000, 150_000  # leave the figures room within a file of 5 MB
