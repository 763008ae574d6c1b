import einops
import triton

print("the Triton backend uses triton", triton.__version__, "and", einops.__name__)
