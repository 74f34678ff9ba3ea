"""What is known about each Hugging Face `model_type`."""

# No norm follows the last block of these, so dropping upper blocks changes no layer below.
TRUNCATABLE_ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "mpnet", "deberta-v2", "electra")
INT8_ARCHITECTURES = ("deberta-v2", "xlm-roberta")  # those whose adapters always run in int8
OPTIONAL_INT8_ARCHITECTURES = (*INT8_ARCHITECTURES, "roberta")  # for a frozen encoder's `int8`
# In these, a few channels of each layer norm are nearly constant and 60 times larger than most.
SMOOTHED_ARCHITECTURES = ("roberta", "xlm-roberta")
TEXT_EXPORT_ARCHITECTURES = ("deberta-v2", "mpnet")  # those whose ONNX export is tested
