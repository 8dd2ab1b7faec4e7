# The defaults. Override them with --configfile FILE or --config KEY=VALUE.

# A folder of .svs, .tif, .tiff, .png or .jpg files. Its subfolders are searched too.
slides: slides
# Slides to leave out, such as those without tissue, by name without the extension.
skip: []
# A table of the slides' labels and, if it has such columns, their patients and splits.
labels: labels.csv
# Where features/, weights/, evaluation/ and logs/ go. Training uses every bag in features/.
out: results

# A name on Hugging Face, or a path.
encoder: timm/resnet50.tv_in1k
# Options of `milscope extract`, such as --mpp 0.5 --patch-size 256.
extract_options: --embedding layer3

# attention, gated_attention, mean_pooling or max_pooling.
model: attention
folds: 5
# Options of `milscope train`, such as --seed 2 --classes benign,tumour.
train_options: ""

# The program, which compute nodes must find too.
milscope: milscope
