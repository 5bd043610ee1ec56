# What is null is detected where there is one sensible reading. `none` means that there is no such column.
path: ??? # a file, a list of files, or a folder with a file per annotator or per split; FILE:SHEET names one sheet
text: null # the text's column, a list of any number of fields, or none; dotted names reach into JSON
label: null # the votes: a column, a list of columns, or a glob such as 'label_*'
annotator: null # who voted; none makes a wide table's votes anonymous
id: null # what identifies an item: a column or a list; without one, the text does
split: null # a column of train, dev and test; without one, 8:1:1 is drawn from data.seed
groups: null # categorical, list or 0/1 columns that put items in groups; or a file of them; or keywords, as in {women:[woman,she]}
group_share: null # where votes name an item's groups, the share of its votes that must name one; null is any one vote
annotator_groups: null # columns of annotators' traits; a list or glob
layout: null # long (a row per vote), wide (a column per annotator) or counts (a column per class)
multilabel: null # whether one vote can name several classes
classes: null # the classes, in order; any other label is refused
label_map: null # raw label to class, as in {1:yes,0:no,skip:null}; null leaves those votes out
ordered: null # true if the classes are points on a scale
total: null # in a counts table, each item's number of annotators; one label column then counts the votes for yes
cluster: null # a column, such as a thread's id, whose items stay in one split
dev_share: null # for data with only train and test, the share of train that becomes dev
item_file: null # a second file with items' groups, splits or texts, joined on the id
annotator_file: null # a second file with annotators' traits
machines: null # the annotators or columns that are machines, whose labels or probabilities are never votes
machine_file: null # a second file with machines' labels or probabilities, joined on the id
encoding: null # the files' text encoding, such as cp1251 or gbk; UTF-8, UTF-16 and Windows-1252 need none
