"""Second implementations of CheXzero and CLEAR: every token, every channel, explicit softmax, no shortcuts.

The checkpoints come from open_clip's and timm's own modules, so their layout owes nothing to the library's.
"""

import numpy as np
import open_clip
import timm
import torch
from PIL import Image
from torchvision.transforms import InterpolationMode
from torchvision.transforms.functional import resize

CLIP_NAMES = ("ln_1", "attn.in_proj_", "attn.out_proj.", "ln_2", "mlp.c_fc.", "mlp.c_proj.")
DINO_NAMES = ("norm1", "attn.qkv.", "attn.proj.", "norm2", "mlp.fc1.", "mlp.fc2.")


def quick_gelu(x):
    return x / (1 + torch.exp(-1.702 * x))


def exact_gelu(x):
    return x * (1 + torch.erf(x / 2**0.5)) / 2


def _norm(weights, name, x, epsilon):
    x = (x - x.mean(-1, keepdim=True)) / (x.var(-1, keepdim=True, correction=0) + epsilon).sqrt()
    return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _blocks(weights, prefix, x, names, activation, epsilon, mask=0):
    norm1, qkv, out, norm2, up, down = names
    index = 0
    while f"{prefix}{index}.{norm1}.weight" in weights:
        own = {name.removeprefix(f"{prefix}{index}."): value for name, value in weights.items()}
        q, k, v = (_norm(own, norm1, x, epsilon) @ own[f"{qkv}weight"].T + own[f"{qkv}bias"]).chunk(3, -1)
        heads = [slice(start, start + 64) for start in range(0, x.shape[1], 64)]
        mixed = torch.cat(
            [(q[:, h] @ k[:, h].T / q[:, h].shape[1] ** 0.5 + mask).softmax(-1) @ v[:, h] for h in heads], 1
        )
        x = x + (mixed @ own[f"{out}weight"].T + own[f"{out}bias"]) * own.get("ls1.gamma", 1)
        hidden = activation(_norm(own, norm2, x, epsilon) @ own[f"{up}weight"].T + own[f"{up}bias"])
        x = x + (hidden @ own[f"{down}weight"].T + own[f"{down}bias"]) * own.get("ls2.gamma", 1)
        index += 1
    return x


def _patches(image, kernel):
    side = kernel.shape[-1]
    starts = range(0, image.shape[-1], side)
    cut = torch.stack([image[:, y : y + side, x : x + side].flatten() for y in starts for x in starts])
    return cut.double() @ kernel.flatten(1).T


def in_double(weights):
    return {name: value.double() for name, value in weights.items()}


def text(weights, prompt, activation=quick_gelu):
    ids = open_clip.tokenize([prompt])[0]
    x = weights["token_embedding.weight"][ids] + weights["positional_embedding"]
    mask = torch.full((77, 77), -torch.inf).triu(1)
    x = _blocks(weights, "transformer.resblocks.", x, CLIP_NAMES, activation, 1e-5, mask)
    return _norm(weights, "ln_final", x, 1e-5)[ids.argmax()] @ weights["text_projection"]


def chexzero_image(weights, image, activation=quick_gelu):
    x = torch.cat([weights["visual.class_embedding"][None], _patches(image, weights["visual.conv1.weight"])])
    x = _norm(weights, "visual.ln_pre", x + weights["visual.positional_embedding"], 1e-5)
    x = _blocks(weights, "visual.transformer.resblocks.", x, CLIP_NAMES, activation, 1e-5)
    return _norm(weights, "visual.ln_post", x, 1e-5)[0] @ weights["visual.proj"]


def clear_image(weights, image, activation=exact_gelu, grid_filter=Image.Resampling.BICUBIC, epsilon=1e-6):
    own = {name.removeprefix("visual.backbone."): value for name, value in weights.items()}
    patches = _patches(image, own["patch_embed.proj.weight"]) + own["patch_embed.proj.bias"]
    stored, wanted = round(len(own["pos_embed"][0, 1:]) ** 0.5), round(len(patches) ** 0.5)
    # Pillow's filters are the definition of "antialiased" that torch follows.
    planes = [Image.fromarray(plane.float().numpy()) for plane in own["pos_embed"][0, 1:].T.reshape(-1, stored, stored)]
    grid = torch.tensor(np.stack([plane.resize((wanted, wanted), grid_filter) for plane in planes])).flatten(1).T
    x = torch.cat([own["cls_token"][0] + own["pos_embed"][0, :1], own["register_tokens"][0], patches + grid])
    x = _norm(own, "norm", _blocks(own, "blocks.", x, DINO_NAMES, activation, epsilon), epsilon)
    return x[0] @ weights["visual.projection.weight"].T + weights["visual.projection.bias"]


def network_input(image, side, fit, size, filter, antialias):
    """Three channels throughout, in the published order: resize, pad, normalise, resize again."""
    image, resampling = image.convert("RGB"), getattr(Image, filter.upper())
    if fit == "squash":
        square = np.asarray(image.resize((size, size), resampling))
    else:
        width, height = (int(length * (size / max(image.size))) for length in image.size)
        top, left = (size - height) // 2, (size - width) // 2
        margins = ((top, size - height - top), (left, size - width - left), (0, 0))
        square = np.pad(image.resize((width, height), resampling), margins)
    normalised = (torch.tensor(square).permute(2, 0, 1).float() - 101.48761) / 83.43944
    return resize(normalised, [side, side], InterpolationMode.BICUBIC, antialias=antialias)


def _shake(module):
    """Fresh modules have zero biases, unit gains and tiny matrices, which would hide a tensor that is misused."""
    for name, parameter in module.named_parameters():
        noise = torch.randn(parameter.shape)
        gain = name.endswith(("weight", "gamma"))
        parameter.data = noise / noise[0].numel() ** 0.5 if noise.ndim > 1 else 0.2 * noise + gain
    return module.eval().requires_grad_(False)


def make_chexzero(seed, full=False):
    """The state dict, with the released files' mixed precision, and open_clip's model of it."""
    torch.manual_seed(seed)
    small = {"width": 128, "layers": 2}
    sizes = {"vision_cfg": {**small, "patch_size": 32}, "text_cfg": {**small, "heads": 2}, "embed_dim": 24}
    model = _shake(open_clip.CLIP(**(open_clip.get_model_config("ViT-B-32") if full else sizes), quick_gelu=True))
    halved = ("conv1", "attn", "mlp", "proj")
    state = {name: t.half() if any(part in name for part in halved) else t for name, t in model.state_dict().items()}
    model.load_state_dict(state)
    return state, model


def make_clear(seed, full=False):
    """The state dict, and timm's model of its image tower, loaded through timm's own DINOv2 converter."""
    torch.manual_seed(seed)
    width, patch, grid, dimensions = (768, 14, 37, 768) if full else (128, 56, 11, 40)
    sizes = {"embed_dim": width, "patch_size": patch, "depth": 12 if full else 2, "num_heads": width // 64}
    stored = _shake(timm.create_model("vit_base_patch14_reg4_dinov2", img_size=patch * grid, **sizes)).state_dict()
    stored["register_tokens"], stored["mask_token"] = stored.pop("reg_token"), torch.randn(1, width)
    stored["pos_embed"] = 0.5 * torch.randn(1, 1 + grid**2, width)
    backbone = timm.create_model("vit_base_patch14_reg4_dinov2", img_size=448, **sizes)
    backbone.load_state_dict(timm.models.vision_transformer.checkpoint_filter_fn(dict(stored), backbone))
    head = _shake(torch.nn.Linear(width, dimensions))
    text_sizes = {"width": 512, "layers": 12, "heads": 8} if full else {"width": 128, "layers": 2, "heads": 2}
    state = dict(_shake(open_clip.transformer.TextTransformer(output_dim=dimensions, **text_sizes)).state_dict())
    state |= {f"visual.backbone.{name}": value for name, value in stored.items()}
    state |= {f"visual.projection.{name}": value for name, value in head.state_dict().items()}
    return state | {"logit_scale": torch.tensor(4.6)}, torch.nn.Sequential(backbone, head).eval().requires_grad_(False)


def distance(first, second):
    """The largest difference between unit vectors."""
    first, second = (torch.tensor(each.tolist(), dtype=torch.float64) for each in (first, second))
    return float((first / first.norm(dim=-1, keepdim=True) - second / second.norm(dim=-1, keepdim=True)).abs().max())
