"""A program that tries one small computation on each GPU, and prints what it finds as JSON.

It runs in a process of its own, because a CUDA error leaves its process unable to use any GPU.
"""

import json


def main() -> None:
    import torch

    faults: list[str | None] = []
    for index in range(torch.cuda.device_count()):
        try:
            ones = torch.ones(8, 8, device=f"cuda:{index}")
            (ones @ ones).sum().item()
            faults.append(None)
        except Exception as error:  # torch raises several kinds, by the stage at which it fails.
            faults.append(str(error).strip().partition("\n")[0] or type(error).__name__)
    print(json.dumps({"torch": str(torch.__version__), "cuda": torch.version.cuda, "faults": faults}))


if __name__ == "__main__":
    main()
